Require Import PArith.
Local Open Scope positive_scope.

Fixpoint succ x :=
  match x with
  | p~1 => (succ p)~0
  | p~0 => p~1
  | 1 => 1~0
  end.
