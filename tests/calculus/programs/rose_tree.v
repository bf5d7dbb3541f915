Require Import Arith List.
Import ListNotations.
Inductive rose := Node (v : nat) (children : list rose).

Fixpoint score (t : rose) : nat :=
  match t with
  | Node x l =>
      match x ?= length (filter (fun r => forallb Nat.even (seq x 1)) l) with
      | Gt => x + list_sum (map score l)
      | _ => fold_right (fun r a => a + 2 * score r) (fold_left Nat.sub (concat [map S [x; 1]; [2]]) 30) l
      end
  end.
