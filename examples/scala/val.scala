// A val never changes, so what is known of it survives every call, and reading it needs no permission.
class Account(val limit: Int) {
  require(limit >= 0)
  val floor: Int = -limit
  var balance: Int = 0

  def withdraw(amount: Int): Boolean = {
    requires(acc(balance) && balance >= floor)
    ensures(acc(balance) && balance >= -limit)
    ensures(result implies balance == old(balance) - amount)
    if (balance - amount < floor) return false
    balance -= amount
    true
  }
}

object Bank {
  def drain(): Unit = {
    val account = new Account(100)
    while (account.withdraw(30)) {
      invariant(acc(account.balance) && account.balance >= account.floor)
    }
    assert(account.limit == 100 && account.balance >= -100)
  }
}
