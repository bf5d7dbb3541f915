Section Unrelated. Variables (A : Type) (m : nat). End Unrelated.

Reserved Notation "x ** y" (at level 40, left associativity).

Fixpoint times (n k : nat) : nat :=
  match n with
  | O => 0
  | S m => k + m ** k
  end
where "x ** y" := (times x y) : nat_scope.

Fixpoint squares n := match n with O => 0 | S m => n ** n + squares m end.
