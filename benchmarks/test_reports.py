"""A report over made-up runs of real size: the full grid's 1,680, and ten times that."""

from fresh import peak_mb
from made_up_sweep import make_sweep


def test_ten_times_the_runs(race, tmp_path):
    peaks = {}

    def reporting(seeds):
        out = tmp_path / str(seeds)
        runs = make_sweep(out, seeds)

        def report():
            peaks[seeds] = peak_mb("mwpbench.write_report(sys.argv[1])", out)
            race.note(f"MiB at the peak for {runs:,}", peaks[seeds])
            return runs

        return report

    result = race(reporting(50), reporting(5), rounds=1, warm=False)
    race.note("seconds for 1,680", 1680 / result.baseline)
    race.note("times the speed on 1,680", result.ratio)
    assert race.note("times the memory", peaks[50] / peaks[5]) < 4
