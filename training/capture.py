"""Trains capture's five models, and writes their weights into the package.

    python -m training.capture DATA [settling] [lasting] [wording] [tagger] [judge]

Each is an ensemble with a member for each fold of projects, which that member never saw. So
`training.evaluate` can cross-validate the very weights that ship. It needs the `train` extra, and
takes about half an hour. Every random choice is seeded.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from training import judge, linear, probes, tagger
from training.corpus import read_all
from training.judge import View
from training.members import MODELS, hold_out
from training.real import FOLDS, RealProject, real_projects
from training.sessions import Session, fold_of, read_sessions, real_conversation, real_stretches
from waggle.capture.compare.features import pair_features
from waggle.capture.extract.cues import cues_in
from waggle.capture.extract.plain import lasting_inputs
from waggle.capture.extract.prompt_score import settling_inputs
from waggle.capture.extract.sentences import read_prompt
from waggle.capture.models.network import WEIGHTS_FOLDER, load_weights
from waggle.embedding.encoder import TextEncoder
from waggle.embedding.loader import load_model
from waggle.settings import DEFAULT_MODEL

VIEWS = (
    View(),
    View(vectors=False),
    View(replies=False, crowded=True),
    View(one_sitting=True, sparse=True),
    View(replies=False, sparse=True),
    View(vectors=False, replies=False, one_sitting=True, sparse=True),
)
REAL_VIEWS = (View(), View(vectors=False), View(replies=False))


def save(name: str, weights: dict[str, np.ndarray], outputs: np.ndarray) -> None:
    """`outputs` are those of the training library's own models for the probes."""
    halved = {k: v.astype(np.float16) if v.dtype == np.float32 else v for k, v in weights.items()}
    np.savez_compressed(WEIGHTS_FOLDER / f"{name}.npz", **halved)
    known = json.loads(probes.OUTPUTS.read_text()) if probes.OUTPUTS.exists() else {}
    known[name] = np.asarray(outputs, float).round(3).ravel().tolist()
    lines = (f"  {json.dumps(key)}: {json.dumps(each)}" for key, each in sorted(known.items()))
    probes.OUTPUTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"Wrote {name}", flush=True)


def train_linear(name: str, real: list[RealProject]) -> None:
    prompts = [read_prompt(text) for _, text in probes.MESSAGES]
    if name == "settling":
        examples = list(linear.settling_examples(real, read_all()))
        inputs = [settling_inputs(each) for each in prompts]
    elif name == "wording":
        examples = list(linear.wording_examples(read_all()))
        inputs = [(text, cues_in(text)) for _, text in probes.MESSAGES]
    else:
        examples = list(linear.lasting_examples(real))
        inputs = [lasting_inputs(each, each.sentences[0]) for each in prompts]
    models = linear.train(name, examples)
    outputs = np.mean([m.decision_function(linear.design_matrix(inputs)) for m in models], axis=0)
    save(name, linear.weights_of(models, list(examples[0].features)), outputs)


def train_tagger(sessions: list[Session], real: list[RealProject], encoder: TextEncoder) -> None:
    stretches = [(each.fold, real_stretches(each, encoder)) for each in real]
    members = [
        tagger.train(
            [each for each in sessions if fold_of(each.conversation) != fold],
            [each for its_fold, own in stretches if its_fold != fold for each in own],
            seed=fold,
        )
        for fold in range(FOLDS)
    ]
    outputs = np.mean([tagger.label_chances(each, probes.session()) for each, _ in members], axis=0)
    save("tagger", tagger.ensemble([weights for _, weights in members]), outputs)


def _judge_examples(
    projects: list[list[Session]], views: tuple[View, ...], encoder: TextEncoder, table: np.ndarray
) -> list[judge.Example]:
    chance, examples = random.Random(0), []
    for view in views:
        earlier: dict[str, list[judge.Said]] = defaultdict(list)
        for project in projects:
            language = project[0].conversation.language
            said = judge.claims_said(project, load_weights("tagger"), encoder, view)
            strangers = earlier[language] if view.crowded else []
            crowd = chance.sample(strangers, min(len(strangers), judge.CROWD))
            examples += judge.pairs(said, crowd, table, chance, view.sparse)
            earlier[language] += said
    return examples


def train_judge(sessions: list[Session], real: list[RealProject], encoder: TextEncoder) -> None:
    """It learns from the claims that the other models find in projects that they never saw."""
    written: dict[int, list[Session]] = defaultdict(list)
    for session in sessions:
        written[id(session.conversation)].append(session)
    of_people = {p.name: read_sessions([real_conversation(p)], encoder) for p in real}
    table = judge.rarities([*sessions, *(each for p in of_people.values() for each in p)])
    examples = {}
    for fold in range(FOLDS):
        hold_out(fold, MODELS[:-1])
        own = [each for each in written.values() if fold_of(each[0].conversation) == fold]
        examples[fold] = _judge_examples(own, VIEWS, encoder, table)
        own = [of_people[each.name] for each in real if each.fold == fold]
        examples[fold] += _judge_examples(own, REAL_VIEWS, encoder, table)
    networks, scales = judge.train(examples)
    rows = np.array([list(each.values()) for each in pair_features(probes.pairs(), table)])
    scaled = torch.tensor((rows - scales["mean"]) / scales["spread"]).float()[None]
    outputs = [each(scaled, torch.ones(scaled.shape[:2])).softmax(dim=2) for each in networks]
    weights = tagger.stacked_layers(networks) | scales | {"rarities": table}
    save("judge", weights, torch.stack(outputs).mean(dim=0).detach().numpy())


def main(data: Path, names: list[str]) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    real = real_projects(data)
    for name in set(linear.STRENGTH).intersection(names):
        train_linear(name, real)
    if {"tagger", "judge"}.intersection(names):
        encoder = TextEncoder(load_model(DEFAULT_MODEL))
        sessions = read_sessions(read_all(), encoder)
        if "tagger" in names:
            train_tagger(sessions, real, encoder)
        if "judge" in names:
            train_judge(sessions, real, encoder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(MODELS))
