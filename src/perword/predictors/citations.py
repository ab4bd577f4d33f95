"""The works that define the predictors, for a paper's reference list."""

HALE_2001 = (
    "Hale, J. (2001). A probabilistic Earley parser as a psycholinguistic model. "
    "In Proceedings of NAACL 2001."
)
LEVY_2008 = (
    "Levy, R. (2008). Expectation-based syntactic comprehension. Cognition, 106(3), 1126–1177."
)
PIMENTEL_MEISTER_2024 = (
    "Pimentel, T., & Meister, C. (2024). How to compute the probability of a word. "
    "In Proceedings of EMNLP 2024."
)
OH_SCHULER_2024 = (
    "Oh, B.-D., & Schuler, W. (2024). Leading whitespaces of language models' subword vocabulary "
    "pose a confound for calculating word probabilities. In Proceedings of EMNLP 2024, 3464–3472."
)
PIMENTEL_2023 = (
    "Pimentel, T., Meister, C., Wilcox, E. G., Levy, R. P., & Cotterell, R. (2023). On the effect "
    "of anticipation on reading times. Transactions of the Association for Computational "
    "Linguistics, 11, 1624–1642."
)
OH_SCHULER_2022 = (
    "Oh, B.-D., & Schuler, W. (2022). Entropy- and distance-based predictors from GPT-2 attention "
    "patterns predict reading times over and above GPT-2 surprisal. In Proceedings of EMNLP 2022, "
    "9324–9334."
)
KAUF_IVANOVA_2023 = (
    "Kauf, C., & Ivanova, A. (2023). A better way to do masked language model scoring. "
    "In Proceedings of ACL 2023 (Short Papers), 925–935."
)
GIBSON_2000 = (
    "Gibson, E. (2000). The dependency locality theory: A distance-based theory of linguistic "
    "complexity. In A. Marantz, Y. Miyashita, & W. O'Neil (Eds.), Image, language, brain "
    "(pp. 95–126). MIT Press."
)
ISONO_2024 = (
    "Isono, S. (2024). Category Locality Theory: A unified account of locality effects in sentence "
    "comprehension. Cognition, 247, 105766."
)
SPEER_2022 = "Speer, R. (2022). rspeer/wordfreq: v3.0. Zenodo. doi:10.5281/zenodo.7199437"
STERN_2017 = (
    "Stern, M., Fried, D., & Klein, D. (2017). Effective inference for generative neural parsing. "
    "In Proceedings of EMNLP 2017, 1695–1700."
)
YOSHIDA_2025 = (
    "Yoshida, R., Isono, S., Kajikawa, K., Someya, T., Sugimoto, Y., & Oseki, Y. (2025). If "
    "attention serves as a cognitive model of human memory retrieval, what is the plausible memory "
    "representation? In Proceedings of ACL 2025, 9795–9812."
)
