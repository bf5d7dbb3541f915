Require Import List.
Import ListNotations.

Inductive tree :=
| Leaf
| Branch (v : nat) (l r : tree).

Fixpoint inorder (t : tree) : list nat :=
  match t with
  | Leaf => []
  | Branch v l r => inorder l ++ [v] ++ inorder r
  end.
