"""Scores as text for a terminal."""

from collections.abc import Sequence

from hf_tagger.scoring.scores import MEASURES, Scores, leading_measure

PARTIAL_TITLES = {"boundary": "right boundary", "type": "right type", "overlap": "any overlap"}


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"


def printable(text: str) -> str:
    """Users' text with its control characters escaped, so that it cannot drive the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns: the first to the left, the rest to the right. An empty row is a blank line."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(len(row[index]) for row in cells if index < len(row)) for index in range(len(cells[0]))]
    return "\n".join(
        "  ".join(cell.rjust(widths[i]) if i else cell.ljust(widths[0]) for i, cell in enumerate(row)).rstrip()
        for row in cells
    )


def mode_title(scores: Scores) -> str:
    if leading_measure(scores) == "accuracy":
        return "one label a word"
    return f"strict mode ({scores['scheme']})" if scores["mode"] == "strict" else "conlleval mode"


def headline(scores: Scores) -> str:
    measure, interval = leading_measure(scores), scores["interval"]
    return (
        f"{measure.capitalize()} {percent(scores[measure])} ({interval['level']:.0%} interval "
        f"{percent(interval['low'])} to {percent(interval['high'])}), {mode_title(scores)}"
    )


def score_rows(scores: Scores) -> list[list[object]]:
    """Each type, the averages and the partial credit, with an empty row between these groups."""

    def row(title: str, values: Scores) -> list[object]:
        return [title, *(percent(values[name]) for name in MEASURES), values.get("support", "")]

    rows = [row(label, values) for label, values in scores["per_type"].items()]
    rows += [[], row("micro average", scores), row("macro average", scores["macro"])]
    if "partial" in scores:
        rows += [[], *(row(title, scores["partial"][key]) for key, title in PARTIAL_TITLES.items())]
    return rows


def remarks(scores: Scores) -> list[str]:
    lines = [
        f"{scores['sentences']:,} sentences, {scores['words']:,} words, tag accuracy {percent(scores['accuracy'])}"
    ]
    if "mistakes" in scores:
        lines.append("Mistakes: " + ", ".join(f"{count:,} {kind}" for kind, count in scores["mistakes"].items()))
    if "unseen" in scores:
        unseen, unit = scores["unseen"], "spans" if "mistakes" in scores else "words"
        lines.append(f"Recall on the {unseen['support']:,} {unit} unseen in training: {percent(unseen['recall'])}")
    if "confidence" in scores:
        error, rows = scores["confidence"]["calibration_error"], scores["confidence"]["thresholds"]
        kept = (
            f"{percent(row['precision'])} and {percent(row['recall'])} from {row['threshold']}"
            for row in rows
            if row["threshold"] in (0.5, 0.9) and row["predicted"]
        )
        lines.append("; ".join([f"Calibration error {error:.3f}", *(f"precision and recall {one}" for one in kept)]))
    return lines


def format_scores(scores: Scores) -> str:
    rows: list[list[object]] = [["type", "precision", "recall", "F1", "support"], *score_rows(scores)]
    return "\n".join([headline(scores), *remarks(scores), "", table(rows)])
