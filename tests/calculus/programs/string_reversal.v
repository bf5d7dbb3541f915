Require Import String.
Open Scope string_scope.

Fixpoint reverse (s : string) : string :=
  match s with
  | EmptyString => ""
  | String c rest => reverse rest ++ String c EmptyString
  end.
