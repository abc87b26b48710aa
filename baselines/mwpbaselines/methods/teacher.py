"""The teacher stage: training the model that a backbone such as TSN-MD is distilled from."""

from mwpbaselines.backbones import Backbone
from mwpbaselines.backbones.assembly import encode_questions, named_backbone
from mwpbaselines.inputs import Examples
from mwpbaselines.methods.ori import gold_labels
from mwpbaselines.packing import pack
from mwpbaselines.runtime import set_up
from mwpbaselines.training.labelled import Labelled
from mwpbaselines.training.loop import check_usable, train_epochs
from mwpbaselines.training.method import Method
from mwpbench import RunContext


def train_teacher(
    examples: Examples,
    context: RunContext,
    method: Method | None = None,
    backbone: type[Backbone] | None = None,
) -> bytes:
    """Train a teacher, and return its weights and its method's state, packed.

    By default the teacher is the `teacher_kind` of the run's backbone and learns gold equations.
    It reads the student's vocabulary, and starts from the run's seed as if it were trained alone.
    """
    student, settings, _ = named_backbone(context)
    backbone = backbone or student.teacher_kind
    if not backbone:  # a plug-in may inherit the stage from a config, and have no teacher
        return b""
    method = Labelled(*gold_labels(examples, context.settings)) if method is None else method
    check_usable(method, examples)
    questions = [example.question for example in examples]
    vocabulary, problems = encode_questions(student, questions, settings)
    with set_up(context) as device:
        teacher = backbone(len(vocabulary), method.symbols, settings).to(device)
        teacher.embedding.prepare(questions, context)
        for record in train_epochs(teacher, method, problems, context):
            context.log({"model": "teacher", **record})
        return pack({"weights": teacher.state_dict(), "method": method.state()})
