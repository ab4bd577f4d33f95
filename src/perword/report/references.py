"""The works behind the statistical methods, by the form in which a text cites them."""

import re

REFERENCES = {
    "Bates et al., 2015": (
        "Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects "
        "models using lme4. Journal of Statistical Software, 67(1), 1–48."
    ),
    "Benjamini & Hochberg, 1995": (
        "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: a practical "
        "and powerful approach to multiple testing. Journal of the Royal Statistical Society, "
        "Series B, 57(1), 289–300."
    ),
    "Cameron et al., 2011": (
        "Cameron, A. C., Gelbach, J. B., & Miller, D. L. (2011). Robust inference with multiway "
        "clustering. Journal of Business & Economic Statistics, 29(2), 238–249."
    ),
    "Goodkind & Bicknell, 2018": (
        "Goodkind, A., & Bicknell, K. (2018). Predictive power of word surprisal for reading times "
        "is a linear function of language model quality. In Proceedings of CMCL 2018, 10–18."
    ),
    "Holm, 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics, 6(2), 65–70."
    ),
    "Phipson & Smyth, 2010": (
        "Phipson, B., & Smyth, G. K. (2010). Permutation p-values should never be zero: "
        "calculating exact p-values when permutations are randomly drawn. Statistical "
        "Applications in Genetics and Molecular Biology, 9(1), Article 39."
    ),
    "Rao & Scott, 1984": (
        "Rao, J. N. K., & Scott, A. J. (1984). On chi-squared tests for multiway contingency "
        "tables with cell proportions estimated from survey data. The Annals of Statistics, "
        "12(1), 46–60."
    ),
    "Satterthwaite, 1946": (
        "Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance "
        "components. Biometrics Bulletin, 2(6), 110–114."
    ),
    "van Schijndel & Linzen, 2021": (
        "van Schijndel, M., & Linzen, T. (2021). Single-stage prediction models do not explain the "
        "magnitude of syntactic disambiguation difficulty. Cognitive Science, 45(6), e12988."
    ),
    "Wilcoxon, 1945": (
        "Wilcoxon, F. (1945). Individual comparisons by ranking methods. Biometrics Bulletin, "
        "1(6), 80–83."
    ),
    "Wood, 2011": (
        "Wood, S. N. (2011). Fast stable restricted maximum likelihood and marginal likelihood "
        "estimation of semiparametric generalized linear models. Journal of the Royal Statistical "
        "Society, Series B, 73(1), 3–36."
    ),
}


def cited_in(text: str) -> set[str]:
    return {work for short, work in REFERENCES.items() if short in text}


def in_text(reference: str) -> str | None:
    """`Futrell et al., 2021`, from an entry in APA style."""
    if not (entry := re.match(r"(.+?) \((\d{4}[a-z]?)\)", reference)):
        return None
    authors, year = entry.groups()
    names = re.findall(r"([^\s,&.][^,&.]*), \w\.", authors) or [authors]
    many = len(names) > 1 + ("&" in authors) or (" et al." in authors and names != [authors])
    return f"{names[0]} et al., {year}" if many else f"{' & '.join(names)}, {year}"
