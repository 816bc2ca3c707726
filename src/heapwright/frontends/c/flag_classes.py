"""The flags of GCC and Clang that we know, in the spelling that `flags.spelt_out` gives them.

A flag is *kept* if it changes the program only in ways that libclang then shows: macros, headers, the
dialect, the layout of types. It is *harmless* if it changes no defined behaviour. Every other flag makes
the verdict `unknown`. In the tables a final `*` stands for any ending, and `-fno-x` goes with `-fx`.
"""

from __future__ import annotations

import re


class _Table:
    def __init__(self, text: str) -> None:
        self._whole = frozenset(text.split())
        self._beginnings = tuple(word[:-1] for word in self._whole if word.endswith("*"))

    def __contains__(self, flag: str) -> bool:
        plain = flag[:2] + flag[5:] if flag.startswith(("-fno-", "-mno-")) else flag
        return any(each in self._whole or each.startswith(self._beginnings) for each in (flag, plain))


_KEPT = _Table("""
    -D* -U* -I* -iquote* -isystem* -idirafter* -include* -imacros* -isysroot* --sysroot=* --embed-dir=*
    -iprefix* -iwithprefix* -nostdinc -nostdlibinc -nobuiltininc -undef -std=* -ansi -trigraphs -pthread
    -O -O0 -O1 -O2 -O3 -O4 -O5 -O6 -O9 -Os -Oz -Og --target=* -m32 -m64

    -fsigned-char -funsigned-char -fshort-enums -fshort-wchar -fpack-struct -fpack-struct=* -mms-bitfields
    -malign-double -mlong-double-* -fwrapv -fstrict-overflow -ftrapv -fcommon -fgnu89-inline -fms-extensions
    -ffreestanding -fhosted -fbuiltin -fno-builtin-* -fasm -fgnu-keywords -fdollars-in-identifiers -ftrigraphs
    -fdigraphs -fdeclspec -fblocks -fgnuc-version=* -fmacro-prefix-map=* -ffile-prefix-map=* -fmath-errno
    -fpic -fPIC -fpie -fPIE -finline -fexceptions -fstack-protector -fstack-protector-all
    -fstack-protector-strong -fcf-protection -fcf-protection=* -fsanitize=* -fstrict-flex-arrays=*

    -march=* -mcpu=* -mtune=* -mfpu=* -mfloat-abi=* -mabi=* -mcmodel=* -mbranch-protection=* -mthumb -marm
    -mlittle-endian -munaligned-access -mstrict-align -mgeneral-regs-only -msoft-float
    -mmmx -msse -msse2 -msse3 -mssse3 -msse4* -mavx* -mfma -mfma4 -mf16c -mbmi -mbmi2 -mlzcnt -mpopcnt -maes
    -mvaes -mpclmul -mvpclmulqdq -msha -mgfni -mcrc32 -madx -mcx16 -mmovbe -mrdrnd -mrdseed -mxsave* -mxop
    -mfxsr -msahf -mprfchw -mrtm -mshstk -mfsgsbase -mclflushopt -mclwb -mamx-* -m80387 -maltivec -mvsx
""")

_HARMLESS = _Table("""
    -c -S -o* -xc -xnone -xc-header -xcpp-output -pipe -v -w -W* -R* -pedantic -pedantic-errors -g* -p -pg
    -M -MM -MD -MMD -MP -MG -MF* -MT* -MQ* -MJ* -H -Qunused-arguments -save-temps* --param=* -dumpbase*
    -dumpdir* --serialize-diagnostics=* -no-canonical-prefixes -fcanonical-system-headers -integrated-as
    -no-integrated-as -fintegrated-* -fsyntax-only -fpch-* -coverage --coverage -emit-llvm --gcc-toolchain=*
    -emit-pch

    -l* -L* -s -shared* -static* -pie -no-pie -rdynamic -nostdlib -nodefaultlibs -nolibc -fuse-ld=*
    -fuse-linker-plugin -flto* -ffat-lto-objects -fwhole-program-vtables -fsplit-lto-unit

    -fdiagnostics-* -fcolor-diagnostics -fansi-escape-codes -fcaret-diagnostics -fmessage-length=* -fshow-*
    -fmax-errors=* -ferror-limit=* -fmacro-backtrace-limit=* -ftrack-macro-expansion* -ftabstop=* -fanalyzer*
    -fpermissive -fdump-* -fopt-info* -ftime-* -fstack-usage -fcallgraph-info* -fverbose-asm -fident
    -frecord-* -frandom-seed* -fdebug-* -fdwarf* -feliminate-unused-debug-* -fvar-tracking* -fstandalone-debug
    -flimit-debug-info -fworking-directory -fprofile-* -ftest-coverage -fcoverage-* -fauto-profile*
    -fbranch-probabilities -fsanitize-* -finput-charset=UTF-8 -finput-charset=utf-8 -fexec-charset=UTF-8
    -fexec-charset=utf-8 -fextended-identifiers -fsigned-bitfields -fno-unsigned-bitfields -fno-rtti
    -fno-threadsafe-statics -fno-use-cxa-atexit -flax-vector-conversions*

    -fvisibility* -fsemantic-interposition -fplt -ftls-model=* -ffunction-sections -fdata-sections -faddrsig
    -fomit-frame-pointer -funwind-tables -fasynchronous-unwind-tables -fstack-clash-protection -fstack-check*
    -fzero-call-used-regs=* -ftrivial-auto-var-init=* -fzero-init-padding-bits=* -fzero-initialized-in-bss
    -fpatchable-function-entry=* -ffixed-r* -ffixed-x* -fkeep-* -fmerge-constants -fno-merge-all-constants

    -fstrict-aliasing -fdelete-null-pointer-checks -fwrapv-pointer -fallow-store-data-races -fconserve-stack
    -fstrict-volatile-bitfields -faggressive-loop-optimizations -falign-* -finline-* -fearly-inlining
    -fpartial-inlining -findirect-inlining -fipa-* -fira-* -ftree-* -floop-* -fgraphite* -funroll-*
    -funswitch-loops -fpeel-loops -fsplit-loops -fsplit-paths -fsplit-wide-types -fmove-loop-* -fgcse* -fcse-*
    -fsched* -fmodulo-sched* -freorder-* -frename-registers -fweb -ftracer -fivopts -fdce -fdse -fpeephole*
    -fcrossjumping -fcaller-saves -fdefer-pop -fjump-tables -fthread-jumps -fif-conversion* -fshrink-wrap*
    -foptimize-* -fexpensive-optimizations -fprefetch-loop-arrays -fpredictive-commoning -fvect-cost-model*
    -fvectorize -fslp-vectorize -fstrength-reduce -fforce-addr -fguess-branch-probability -funit-at-a-time
    -fdevirtualize* -fisolate-erroneous-paths-* -flifetime-dse* -fstack-reuse=* -fprintf-return-value

    -fno-fast-math -fno-finite-math-only -fno-unsafe-math-optimizations -fno-associative-math
    -fno-reciprocal-math -fsigned-zeros -ftrapping-math -fsignaling-nans -frounding-math -ffloat-store
    -ffp-contract=* -fexcess-precision=standard -mfpmath=sse -mieee-fp -fno-openmp

    -momit-leaf-frame-pointer -mred-zone -mstackrealign -mpreferred-stack-boundary=* -mstack-protector-guard*
    -mindirect-branch* -mfunction-return=* -mharden-sls=* -mretpoline* -mfentry -mrecord-mcount -mvzeroupper
    -maccumulate-outgoing-args -mprefer-vector-width=* -mtls-dialect=* -moutline* -mthumb-interwork -mrelax
    -mlong-calls -msave-restore -msmall-data-limit=* -mfix-cortex-* -masm=* -mhard-float
""")

#: For the linker, one at a time. Those that redirect a symbol or the entry, such as `--wrap`, are absent.
_HARMLESS_TO_LINK = _Table("""
    -z relro now lazy defs noexecstack separate-code pack-relative-relocs -O* -s -S -E -l* -L* -pie -B*
    --as-needed --no-as-needed --gc-sections --no-undefined --export-dynamic --build-id* --hash-style=*
    --sort-common --strip-* --start-group --end-group --whole-archive --no-whole-archive --fatal-warnings
    --warn-* --enable-new-dtags --disable-new-dtags --print-* --cref -Map=* --version-script=* --exclude-libs*
    -rpath* --rpath* -soname* --soname* -zrelro -znow -zdefs -znoexecstack
""")
_LINKER_VALUE = r"(?<=,)(--?(?:rpath|rpath-link|soname|Map|version-script|exclude-libs)),"
#: GCC's spec files may add any flag. These only harden the code, or choose a C library to link.
_HARMLESS_SPECS = r"--?specs=(.*/)?(redhat-[\w-]+|(nano|nosys|rdimon|(no-)?pie-\w+)\.specs)"
#: These begin as a flag of the tables does, and are something else.
_LOOKALIKES = (
    "-include-pch",
    "-isystem-after",
    "-Wp,",
    "-gen-",
    "-gcc-",
    "-objc",
    "-openmp",
    "-fprofile-list",
)
#: These undo a default that the tables list.
_NOT_THE_DEFAULT = ("-fno-signed-bitfields", "-fno-signed-zeros", "-mno-ieee-fp", "-mno-hard-float")
#: Defaults, and a choice of tuning, that only GCC can spell.
_ONLY_GCC = ("-fno-trapv", "-mno-align-double", "-fno-cf-protection", "-mtune=intel")


def is_kept(flag: str) -> bool:
    return flag in _KEPT and flag not in ("-I-", *_ONLY_GCC) and not flag.startswith(_LOOKALIKES)


def is_harmless(flag: str) -> bool:
    if flag.startswith("-Wl,"):
        return all(part in _HARMLESS_TO_LINK for part in re.sub(_LINKER_VALUE, r"\1=", flag).split(",")[1:])
    if flag.startswith(_LOOKALIKES) or flag in ("-load", *_NOT_THE_DEFAULT) or is_kept(flag):
        return False
    return flag in _HARMLESS or flag in _ONLY_GCC or bool(re.fullmatch(_HARMLESS_SPECS, flag))
