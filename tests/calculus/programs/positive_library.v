Require Import PArith.
Local Open Scope positive_scope.

Fixpoint mix (p q : positive) : positive :=
  match p with
  | xH => Pos.pred (q * q)
  | 2 => if q =? 3 then 6 else Pos.succ q
  | xO r | xI r => mix r (q + p) + 5
  end.
