// With `var` in place of `val`, a call that is given the field may change it.
class Account(var limit: Int) {
  def review(): Unit = {
    requires(acc(limit))
    ensures(acc(limit))
    limit = limit / 2
  }
}

class Card(val limit: Int)

object Bank {
  def review(): Unit = {
    val account = new Account(100)
    val card = new Card(account.limit)
    account.review()
    assert(card.limit == 100)
    assert(account.limit == card.limit) // assert.failed:assertion.false
  }
}
