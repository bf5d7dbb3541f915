(* What a task may use of Coq's standard library, beyond the built-in operators.
   `Pos_succ` here is `Pos.succ` in a task. *)

Inductive comparison := Eq | Lt | Gt.
Definition Nat_compare a b := if a <? b then Lt else if b <? a then Gt else Eq.
Definition Z_compare a b := if a <? b then Lt else if b <? a then Gt else Eq.
Infix "?=" := Nat_compare (at level 70).

Fixpoint list_sum l := match l with [] => 0 | x :: r => x + list_sum r end.
Fixpoint list_max l := match l with [] => 0 | x :: r => max x (list_max r) end.
Fixpoint seq a n := match n with 0 => [] | S m => a :: seq (S a) m end.

Inductive positive := xI (p : positive) | xO (p : positive) | xH.

Fixpoint Pos_succ p := match p with q~1 => (Pos_succ q)~0 | q~0 => q~1 | 1 => 1~0 end.
Fixpoint Pos_pred_double p := match p with q~1 => q~0~1 | q~0 => (Pos_pred_double q)~1 | 1 => 1 end.
Definition Pos_pred p := match p with q~1 => q~0 | q~0 => Pos_pred_double q | 1 => 1 end.
Fixpoint Pos_to_nat p :=
  match p with q~1 => S (2 * Pos_to_nat q) | q~0 => 2 * Pos_to_nat q | 1 => 1 end.

Fixpoint Pos_add a b :=
  match a, b with
  | p~1, q~1 => (Pos_succ (Pos_add p q))~0
  | p~1, q~0 | p~0, q~1 => (Pos_add p q)~1
  | p~0, q~0 => (Pos_add p q)~0
  | 1, p | p, 1 => Pos_succ p
  end.
Fixpoint Pos_mul a b :=
  match a with p~1 => Pos_add b (Pos_mul p b)~0 | p~0 => (Pos_mul p b)~0 | 1 => b end.
Fixpoint Pos_eqb a b :=
  match a, b with p~1, q~1 | p~0, q~0 => Pos_eqb p q | 1, 1 => true | _, _ => false end.
