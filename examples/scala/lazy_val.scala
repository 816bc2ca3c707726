// A lazy val is evaluated at its first read, and only then.
class Report {
  var rows: Int = 0
  var runs: Int = 0
  lazy val size: Int = {
    runs += 1
    rows * 2
  }
}

object Office {
  def print(): Unit = {
    val report = new Report
    report.rows = 3
    assert(report.runs == 0)
    val first = report.size
    report.rows = 50
    val second = report.size
    assert(first == 6 && second == 6 && report.runs == 1)
  }

  def reprint(report: Report): Int = {
    requires(acc(report.size) && evaluated(report.size))
    ensures(acc(report.size) && result == old(report.size))
    report.size
  }
}
