"""20 Newsgroups as word counts."""

import io
import json
import tarfile
from pathlib import Path

import torch

from dlzoo.data.download import Source, fetch
from dlzoo.data.specs.spec import Spec
from dlzoo.data.splits import Data, Split, training_count
from dlzoo.runtime.random import generator

SHA256 = "c83ba748031fb5c13877787e8a93b96e26d5b411bdfd9d6590b0d6cb436c43da"  # of _posts
FILE_SHA256 = "8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610"


def newsgroups(data_dir: Path, mirrors: list[str], words: int, val_size: float) -> Data:
    """Counts of the training split's commonest `words`, stop words aside, in the posts' bodies."""
    from sklearn.feature_extraction.text import CountVectorizer

    source = Source("20news-bydate.tar.gz", mirrors, _posts, SHA256, FILE_SHA256)
    posts = json.loads(fetch(data_dir / "20newsgroups", [source])[0])
    groups = sorted({group for _, group, _ in posts})
    test = [post for post in posts if post[0].endswith("test")]
    known = [post for post in posts if post[0].endswith("train")]
    known = [known[i] for i in torch.randperm(len(known), generator=generator("newsgroups"))]
    count = training_count(len(known), val_size)
    train, val = known[:count], known[count:]

    counter = CountVectorizer(
        stop_words="english", token_pattern=r"\b[a-z]{2,}\b", max_features=words, dtype="float32"
    )

    def counted(posts: list[list[str]], fit: bool = False) -> Split:
        # Headers name the group, and end at the first blank line.
        bodies = [text.partition("\n\n")[2] for _, _, text in posts]
        labels = torch.tensor([groups.index(group) for _, group, _ in posts], dtype=torch.long)
        if not posts:
            return Split(torch.empty(0, len(counter.vocabulary_)), labels)
        counts = counter.fit_transform(bodies) if fit else counter.transform(bodies)
        return Split(torch.from_numpy(counts.toarray()), labels)

    splits = counted(train, fit=True), counted(val), counted(test)
    vocabulary = counter.get_feature_names_out().tolist()
    spec = Spec((len(vocabulary),), "softmax", classes=groups, vocabulary=vocabulary)
    return Data(spec, *splits, poolable=False)


def _posts(archive: bytes) -> bytes:
    """JSON [split, group, text] of each post, whatever the archive's order and line endings."""
    texts = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                lines = file.read().splitlines()
                texts[tuple(member.name.split("/")[-3:])] = b"\n".join(lines).decode("latin-1")
    return json.dumps([[*path[:2], texts[path]] for path in sorted(texts)]).encode()
