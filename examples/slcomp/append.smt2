; A segment followed by a list is a list: unsat, so proved.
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
(assert (sep (ls x y) (ls y (as nil Ref))))
(assert (not (ls x (as nil Ref))))
(check-sat)
