from heapwright.cli.main import run

run()
