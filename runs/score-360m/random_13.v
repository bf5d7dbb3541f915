(* random:13 *)
Inductive gveb :=
| Dvik
| Kvuk
| Mvap (n : nat) (a b : gveb)
| Vrim (n : nat) (a : gveb).

Fixpoint xreg (x : gveb) : gveb :=
  match x with
  | Dvik => Kvuk
  | Kvuk => Vrim 2 Kvuk
  | Mvap n a b => Mvap n (xreg b) (xreg a)
  | Vrim n a => Vrim n (Vrim n (xreg a))
  end.
