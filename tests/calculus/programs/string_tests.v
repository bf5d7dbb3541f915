Require Import Arith Ascii String.
Open Scope string_scope.

Definition upper (c : ascii) := ascii_of_nat (nat_of_ascii c - 32).

Fixpoint shout (s : string) (depth : nat) : string :=
  match s with
  | "" => if Nat.eqb depth 0 then "!" else """"
  | String ("(" | "[")%char rest => shout rest (S depth)
  | String c rest =>
      if (c =? ")")%char then shout rest (depth - 1)
      else if String.eqb rest "x" then append "." rest
      else String (upper c) (shout rest (depth + String.length rest))
  end.
