package shop

import contracts._

class Link(val value: Int, var next: Link) {
  @predicate def list: Boolean = acc(next) && (next != null implies next.list)

  @pure def length: Int = {
    requires(list)
    ensures(result > 0)
    unfolding(list) { if (next == null) 1 else 1 + next.length }
  }

  def prepend(head: Int): Link = {
    requires(list)
    ensures(result != null && result.list && result.length == old(length) + 1 && result.value == head)
    val link = new Link(head, this)
    fold(link.list)
    link
  }
}

class Ticket(counter: Counter) {
  requires(acc(counter.n))
  ensures(acc(counter.n) && counter.n == number + 1)
  val number = counter.take()
}

class Counter {
  var n = 0
  val step = 1
  lazy val double = step * 2

  def take(): Int = {
    requires(acc(n))
    ensures(acc(n) && n == old(n) + 1 && result == old(n))
    n += step
    n - 1
  }

  def orderOk(): Unit = {
    requires(acc(n) && n == 0 && acc(double))
    val sum = n + take() * 10 + n
    assert(sum == 1 && double == 2)
    if (n == 0 && take() == 0) n = 9
    assert(n == 1)
    n += take()
    assert(n == 2)
    val ticket = new Ticket(this)
    assert(n == ticket.number + 1)
    assert(false) // assert.failed:assertion.false
  }

  def writeBad(): Unit = {
    requires(acc(n, 50))
    n = 1 // assignment.failed:insufficient.permission
  }

  def lazyBad(): Int = double // read.failed:insufficient.permission
}

object Arithmetic {
  val ten = 10

  def roundingOk(): Unit = assert(-7 / 2 == -3 && -7 % 2 == -1 && 7 / -2 == -3 && 1 + 2 * 3 - 4 - 1 == 2)

  def divideBad(a: Int, b: Int): Int = a / b // assignment.failed:division.by.zero

  def nullBad(link: Link): Int = link.value // application.precondition:assertion.false

  def absOk(a: Int): Int = { if (a < 0) -a else a } ensuring (r => r >= 0)

  def absBad(a: Int): Int = { a }.ensuring(_ >= 0) // postcondition.violated:assertion.false

  def sumOk(n: Int): Int = {
    require(n >= 0)
    ensures(result == n * Arithmetic.ten)
    var i = 0
    var sum = 0
    while (i < n) {
      invariant(i <= n && sum == i * 10)
      i += 1
      sum = sum + ten
    }
    sum
  }

  def localLazyOk(): Unit = {
    var x = 1
    lazy val y = { x += 1; x }
    lazy val never = 1 / 0
    x = 5
    assert(y + y == 12)
    assert(x == 6)
  }

  def callBad(): Int = sumOk(-1) // call.precondition:assertion.false
}

class Cache(var base: Int) {
  val owner = new Counter
  lazy val square: Int = base * base

  @pure def peekBad: Int = {
    requires(acc(base) && acc(square))
    square // read.failed:not.evaluated
  }

  def forcesBad(): Unit = {
    requires(acc(base) && acc(square))
    require(square >= 0) // read.failed:not.evaluated
  }

  def getOk(): Int = {
    requires(acc(base) && acc(square))
    ensures(acc(square) && evaluated(square) && result == old(square))
    square
  }

  def freshOk(): Unit = {
    val cache = new Cache(3)
    assert(!evaluated(cache.square))
    assert(cache.getOk() == 9)
  }
}
