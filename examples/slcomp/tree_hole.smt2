; Filling the hole of a tree with a tree gives a tree: unsat, so proved.
(set-logic QF_SHID)
(declare-sort Ref 0)
(declare-datatypes ((Node 0)) (((node (left Ref) (right Ref)))))
(declare-heap (Ref Node))

(define-funs-rec
  ((tree ((root Ref)) Bool)
   (context ((root Ref) (hole Ref)) Bool))
  ((or (and (= root (as nil Ref)) (_ emp Ref Node))
       (exists ((l Ref) (r Ref)) (sep (pto root (node l r)) (tree l) (tree r))))
   (or (and (= root hole) (_ emp Ref Node))
       (exists ((l Ref) (r Ref))
         (sep (pto root (node l r))
              (or (sep (context l hole) (tree r))
                  (sep (tree l) (context r hole))))))))

(declare-const top Ref)
(declare-const middle Ref)
(declare-const bottom Ref)
(assert (sep (context top middle) (context middle bottom) (tree bottom)))
(assert (not (tree top)))
(check-sat)
