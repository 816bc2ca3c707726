; Two acyclic segments need not make one, as the second may end inside the first: sat, so refuted.
(set-logic QF_SHID)
(declare-sort Ref 0)
(declare-datatypes ((Node 0)) (((node (next Ref)))))
(declare-heap (Ref Node))

(define-fun-rec ls ((from Ref) (to Ref)) Bool
  (or (and (= from to) (_ emp Ref Node))
      (exists ((rest Ref))
        (and (distinct from to) (sep (pto from (node rest)) (ls rest to))))))

(declare-const x Ref)
(declare-const y Ref)
(declare-const z Ref)
(assert (and (distinct x z) (sep (ls x y) (ls y z))))
(assert (not (ls x z)))
(check-sat)
