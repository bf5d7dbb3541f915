Require Import Ascii String.
Open Scope string_scope.

Inductive tree := Leaf | Branch (v : ascii) (l r : tree).

Fixpoint inorder_without (c : ascii) (t : tree) : string :=
  match t with
  | Leaf => ""
  | Branch v l r =>
      match ascii_dec v c with
      | left _ => inorder_without c l ++ inorder_without c r
      | right _ => inorder_without c l ++ String v (inorder_without c r)
      end
  end.
