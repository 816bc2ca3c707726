"""Every kind of node in tree-sitter's Java grammar is modelled, harmless or not modelled.

A file that holds a kind which is in none of these lists, as a newer grammar may bring, is `unknown`.
"""

from __future__ import annotations

CLASS_KINDS = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
COMMENTS = ("line_comment", "block_comment")
INTEGER_LITERALS = tuple(f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary"))
FLOAT_LITERALS = ("decimal_floating_point_literal", "hex_floating_point_literal")

_DECLARATIONS = """
    program package_declaration import_declaration asterisk scoped_identifier modifiers class_body
    interface_body enum_body enum_body_declarations enum_constant superclass super_interfaces
    extends_interfaces type_list field_declaration constant_declaration variable_declarator static_initializer
    method_declaration constructor_declaration compact_constructor_declaration constructor_body
    explicit_constructor_invocation formal_parameters formal_parameter spread_parameter"""
_TYPES = """
    type_identifier scoped_type_identifier generic_type array_type annotated_type integral_type
    floating_point_type boolean_type void_type dimensions wildcard type_arguments type_parameters
    type_parameter type_bound"""
_STATEMENTS = """
    block expression_statement local_variable_declaration if_statement while_statement do_statement
    for_statement enhanced_for_statement labeled_statement break_statement continue_statement yield_statement
    return_statement assert_statement throw_statement synchronized_statement try_statement catch_clause
    catch_formal_parameter catch_type finally_clause switch_block switch_block_statement_group switch_rule
    switch_label"""
_EXPRESSIONS = """
    identifier this super true false null_literal character_literal string_literal string_fragment
    multiline_string_fragment escape_sequence parenthesized_expression unary_expression binary_expression
    ternary_expression assignment_expression update_expression cast_expression instanceof_expression
    switch_expression lambda_expression inferred_parameters field_access array_access method_invocation
    argument_list object_creation_expression array_creation_expression array_initializer dimensions_expr"""

MODELLED = frozenset(
    (
        *CLASS_KINDS,
        *INTEGER_LITERALS,
        *FLOAT_LITERALS,
        *(_DECLARATIONS + _TYPES + _STATEMENTS + _EXPRESSIONS).split(),
    )
)

_FOR_THE_COMPILER = """
    annotation marker_annotation annotation_argument_list element_value_pair element_value_array_initializer
    annotation_type_declaration annotation_type_body annotation_type_element_declaration throws permits
    receiver_parameter module_declaration module_body requires_modifier requires_module_directive
    exports_module_directive opens_module_directive uses_module_directive provides_module_directive"""

#: No run depends on them.
HARMLESS = frozenset((*COMMENTS, *_FOR_THE_COMPILER.split()))

#: A run that reaches one is `unknown`. Each has its name in a message.
NOT_MODELLED = {
    "method_reference": "a method reference",
    "class_literal": "reflection",
    **dict.fromkeys(("template_expression", "string_interpolation"), "a string template"),
    **dict.fromkeys(
        ("try_with_resources_statement", "resource_specification", "resource"), "`try` with resources"
    ),
    **dict.fromkeys(("pattern", "type_pattern", "guard"), "a pattern in a `switch`"),
    **dict.fromkeys(
        ("record_pattern", "record_pattern_body", "record_pattern_component"), "a record pattern"
    ),
    "underscore_pattern": "an unnamed variable",
}

LISTED = MODELLED | HARMLESS | NOT_MODELLED.keys()
