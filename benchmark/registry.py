"""The benchmarks that this site runs. A new one is one more entry here."""

from benchmark.frontalk.plugin import FRONTALK
from benchmark.plugin import Benchmark
from benchmark.vista.plugin import VISTA

BENCHMARKS: dict[str, Benchmark] = {benchmark.key: benchmark for benchmark in (VISTA, FRONTALK)}
