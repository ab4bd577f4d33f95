from dataclasses import replace
from inspect import signature

import perword as pw
from perword import corpus
from perword.study import corpora
from perword.study.settings import CorpusSettings, ModelSettings
from perword.study.shelf import Shelf
from perword.trees.treebank import Trees


def test_a_cards_tree_labels_enter_the_key_of_its_predictors(tmp_path, monkeypatch):
    dataset, keys = pw.load(["Dogs bark."]), set()
    for labels in ({}, {"VB": "VP"}):
        relabelled = replace(dataset, corpus=replace(dataset.corpus, trees=Trees(labels=labels)))
        monkeypatch.setattr(corpora, "loaded", lambda *_, found=relabelled: found)
        keys.add(corpora.words_key(Shelf(tmp_path), "corpus"))
    assert len(keys) == 2


def test_a_corpus_takes_every_option_of_load_but_the_models():
    options = {*signature(pw.load).parameters, *signature(corpus.load).parameters}
    others = {"model", "cache", "readings", "fixations", "reading_options"}
    assert options - others - set(ModelSettings.model_fields) <= set(CorpusSettings.model_fields)
