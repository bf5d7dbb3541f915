Require Import List.
Import ListNotations.
Notation "[ ]" := nil.
Notation "[ x ]" := (cons x nil).
Notation "[ x ; y ; .. ; z ]" := (cons x (cons y .. (cons z nil) ..)).

Fixpoint last (l : list nat) (d : nat) : nat :=
  match l with
  | [] => d
  | [a] => a
  | cons _ l => last l d
  end.
