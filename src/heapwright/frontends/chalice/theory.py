"""The part of the encoding that is the same for all programs.

Deadlock is avoided as by Leino, Müller and Smans (ESOP 2010). A lock level is a rational, and `lockbottom`
is zero. A thread has `$Locks`, which maps each monitor that it holds to its level and all else to zero, and
each method has `$Credits`, in which a negative number is a debt: a promise to send. Both are finite, so
each has a highest level. The wait level is the highest of the locks, the debts, and the callers' debts.
"""

AMOUNTS = """\
domain $Amounts {
  function $read(): Perm
  function $epsilon(): Perm
  axiom { none < $epsilon() && 1000 * $epsilon() < $read() && $read() < 1/1000 }
}"""

TOKENS = """\
field $joinable: Bool
domain $Tokens {
  function $site(token: Ref): Int
}"""

LEVELS = """\
field $mu: Perm
domain $Levels {
  function $rank(mu: Perm): Perm
  axiom { forall m: Perm :: {$rank(m)} $rank(m) == (m < none ? -m : m) }
}"""

LOCKS = """\
domain $Locks {
  function $level(t: $Locks, r: Ref): Perm
  function $noLocks(): $Locks
  function $hold(t: $Locks, r: Ref, level: Perm): $Locks
  function $top(t: $Locks): Perm
  function $topLock(t: $Locks): Ref
  axiom { forall r: Ref :: {$level($noLocks(), r)} $level($noLocks(), r) == none }
  axiom { forall t: $Locks, r: Ref, l: Perm :: {$hold(t, r, l)} $level($hold(t, r, l), r) == l }
  axiom {
    forall t: $Locks, r: Ref, l: Perm, s: Ref :: {$level($hold(t, r, l), s)} {$hold(t, r, l), $level(t, s)}
      s != r ==> $level($hold(t, r, l), s) == $level(t, s)
  }
  axiom { forall t: $Locks, r: Ref :: {$top(t), $level(t, r)} $level(t, r) <= $top(t) }
  axiom { forall t: $Locks :: {$top(t)} none <= $top(t) && $top(t) == $level(t, $topLock(t)) }
}"""

CREDITS = """\
domain $Credits {
  function $credit(c: $Credits, r: Ref): Int
  function $noCredits(): $Credits
  function $add(c: $Credits, r: Ref, n: Int): $Credits
  function $plus(c: $Credits, d: $Credits): $Credits
  function $minus(c: $Credits, d: $Credits): $Credits
  function $order(channel: Ref): Perm
  function $owed(c: $Credits): Perm
  function $topDebt(c: $Credits): Ref
  function $max(a: Perm, b: Perm): Perm
  axiom { forall r: Ref :: {$credit($noCredits(), r)} $credit($noCredits(), r) == 0 }
  axiom {
    forall c: $Credits, r: Ref, n: Int, s: Ref :: {$credit($add(c, r, n), s)} {$add(c, r, n), $credit(c, s)}
      $credit($add(c, r, n), s) == $credit(c, s) + (s == r ? n : 0)
  }
  axiom {
    forall c: $Credits, d: $Credits, r: Ref :: {$credit($plus(c, d), r)}
      $credit($plus(c, d), r) == $credit(c, r) + $credit(d, r)
  }
  axiom {
    forall c: $Credits, d: $Credits, r: Ref :: {$credit($minus(c, d), r)}
      $credit($minus(c, d), r) == $credit(c, r) - $credit(d, r)
  }
  axiom { forall r: Ref :: {$order(r)} none < $order(r) }
  axiom { forall c: $Credits, r: Ref :: {$owed(c), $order(r)} $credit(c, r) < 0 ==> $order(r) <= $owed(c) }
  axiom {
    forall c: $Credits :: {$owed(c)}
      $owed(c) == ($credit(c, $topDebt(c)) < 0 ? $order($topDebt(c)) : none)
  }
  axiom { forall a: Perm, b: Perm :: {$max(a, b)} $max(a, b) == (a < b ? b : a) }
}"""
