(* random:11:calls=1 *)
Inductive mved :=
| Svut (n : nat)
| Bwug (n : nat) (a : mved)
| Pwip (n : nat) (a : mved)
| Dvek (a : mved).

Fixpoint kvom (x : mved) : mved :=
  match x with
  | Svut n => Dvek (Svut n)
  | Bwug n a => Pwip n (kvom a)
  | Pwip n a => Bwug n (kvom a)
  | Dvek a => Bwug 9 (kvom a)
  end.
