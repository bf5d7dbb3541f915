Require Import List.
Import ListNotations.

Fixpoint reverse (l : list nat) : list nat :=
  match l with
  | [] => []
  | x :: rest => reverse rest ++ [x]
  end.
