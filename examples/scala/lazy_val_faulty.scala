// Two mistaken beliefs: that a lazy val is evaluated with its object, and that it is evaluated at every read.
class Report {
  var rows: Int = 0
  lazy val size: Int = rows * 2
}

object Office {
  def early(): Unit = {
    val report = new Report
    report.rows = 3
    assert(report.size == 0) // assert.failed:assertion.false
  }

  def again(): Unit = {
    val report = new Report
    val first = report.size
    report.rows = 3
    assert(report.size == 6) // assert.failed:assertion.false
  }
}
