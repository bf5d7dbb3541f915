(* Integer operators are built in and fire on literals, so this task needs no Fixpoint:
   the innermost operations are its only redexes. *)
Require Import ZArith.
Open Scope Z_scope.

Example nested : ((1 + 2) - (3 - (-4 + 2))) = -2.
Proof. reflexivity. Qed.
