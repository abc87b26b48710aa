import mwpbench

settings = {"preset": "smoke", "backbone": ["gts", "seq2seq"]}
assert len(mwpbench.plan_sweep(None, settings)) == 2

sweep = mwpbench.run_sweep(None, settings, out="results")
assert not sweep.status.failures
board = sweep.report.leaderboard
print(board[["backbone", "method", "metric", "value", "p_adjusted"]])

runs = mwpbench.read_runs("results")  # a row a run
predictions = mwpbench.read_predictions(runs["folder"][0])  # a row a problem
assert predictions["correct"].mean() == runs["answer_accuracy"][0]
print(mwpbench.read_history("results:gts+ori")[["epoch", "loss"]].dropna())

test = mwpbench.compare("results:gts+ori", "results:seq2seq+ori")
assert test["ci"][0] <= test["delta"] <= test["ci"][1]

model = mwpbench.TrainedRun("results:gts+ori")
solution = model.solve("Ann had 9 figs and ate 4. How many are left?")
print(solution.expression, "=", solution.answer)

print(mwpbench.list_datasets()[["name", "language", "licence"]])

problem = mwpbench.load_problems("toy", "test")[0]
assert problem.equation.evaluate(problem.question.numbers) == problem.answer

table = mwpbench.export_dataset("toy", "train")
table[["text", "answer"]].head(200).to_csv("mine.csv", index=False)
assert mwpbench.audit_dataset("mine.csv")["parts"]["test"]["problems"] >= 40

labelled = mwpbench.label_dataset("mine.csv", {"preset": "smoke"}, out="labelling")
print(labelled[["text", "equation", "confidence"]].dropna().head())

questions = mwpbench.export_dataset("toy", "test")
questions["answer"] = [f"The answer is {sum(numbers)}." for numbers in questions["numbers"]]
questions[["id", "answer"]].to_csv("sums.csv", index=False)

assert mwpbench.score_file("sums.csv", "toy")["missing"] == 0
mwpbench.add_system("sums.csv", "toy", "Sum of all", out="results")
assert "Sum of all (external)" in mwpbench.write_report("results").text
