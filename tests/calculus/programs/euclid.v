Require Import Arith.

Fixpoint gcd (a : nat) : nat -> nat :=
  match a with
  | O => fun b => b
  | S a' => fun b => gcd (b mod (S a')) (S a')
  end.
