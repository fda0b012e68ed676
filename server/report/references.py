"""The works that a methods paragraph may cite. A text cites one by holding its `cited`, such as "Holm 1979"."""

from dataclasses import dataclass

from fedmoji.server.report.wording import listed


@dataclass(frozen=True)
class Reference:
    authors: str  # as BibTeX has them
    year: int
    title: str
    venue: str
    kind: str = "article"

    @property
    def cited(self) -> str:
        names = self._surnames
        return f"{listed(names) if len(names) <= 3 else f'{names[0]} et al.'} {self.year}"

    @property
    def text(self) -> str:
        return f"{listed(self.authors.split(' and '))} ({self.year}). {self.title}. {self.venue}."

    @property
    def bibtex(self) -> str:
        where = {"article": "journal", "inproceedings": "booktitle", "misc": "howpublished"}[self.kind]
        fields = {"author": self.authors, "title": f"{{{self.title}}}", where: self.venue, "year": self.year}
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        return f"@{self.kind}{{{self._surnames[0].split()[0].lower()}{self.year},\n{lines}}}\n"

    @property
    def _surnames(self) -> list[str]:
        return [author.split(",")[0] for author in self.authors.split(" and ")]


REFERENCES = (
    Reference(
        "Instagram Engineering",
        2015,
        "Emojineering part 1: machine learning for emoji trends",
        "Instagram Engineering blog",
        "misc",
    ),
    Reference(
        "Reimers, N. and Gurevych, I.",
        2019,
        "Sentence-BERT: sentence embeddings using Siamese BERT-networks",
        "Conference on Empirical Methods in Natural Language Processing",
        "inproceedings",
    ),
    Reference(
        "Balle, B. and Wang, Y.-X.",
        2018,
        "Improving the Gaussian mechanism for differential privacy: analytical calibration and optimal denoising",
        "International Conference on Machine Learning",
        "inproceedings",
    ),
    Reference(
        "Benjamini, Y. and Hochberg, Y.",
        1995,
        "Controlling the false discovery rate: a practical and powerful approach to multiple testing",
        "Journal of the Royal Statistical Society, Series B",
    ),
    Reference(
        "Blondel, V. D. and Guillaume, J.-L. and Lambiotte, R. and Lefebvre, E.",
        2008,
        "Fast unfolding of communities in large networks",
        "Journal of Statistical Mechanics: Theory and Experiment",
    ),
    Reference(
        "Bun, M. and Steinke, T.",
        2016,
        "Concentrated differential privacy: simplifications, extensions, and lower bounds",
        "Theory of Cryptography Conference",
        "inproceedings",
    ),
    Reference(
        "Canonne, C. L. and Kamath, G. and Steinke, T.",
        2020,
        "The discrete Gaussian for differential privacy",
        "Advances in Neural Information Processing Systems",
        "inproceedings",
    ),
    Reference(
        "Chen, Z. and Lu, X. and Ai, W. and Li, H. and Mei, Q. and Liu, X.",
        2018,
        "Through a gender lens: learning usage patterns of emojis from large-scale Android users",
        "The Web Conference",
        "inproceedings",
    ),
    Reference(
        "Dwork, C. and McSherry, F. and Nissim, K. and Smith, A.",
        2006,
        "Calibrating noise to sensitivity in private data analysis",
        "Theory of Cryptography Conference",
        "inproceedings",
    ),
    Reference(
        "Genovese, C. R. and Roeder, K. and Wasserman, L.",
        2006,
        "False discovery control with p-value weighting",
        "Biometrika",
    ),
    Reference(
        "Holm, S.",
        1979,
        "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics",
    ),
    Reference(
        "McMahan, H. B. and Moore, E. and Ramage, D. and Hampson, S. and Agüera y Arcas, B.",
        2017,
        "Communication-efficient learning of deep networks from decentralized data",
        "Artificial Intelligence and Statistics",
        "inproceedings",
    ),
    Reference(
        "Smith, A. and Thakurta, A.",
        2022,
        "Fully adaptive composition for Gaussian differential privacy",
        "arXiv:2210.17520",
        "misc",
    ),
    Reference(
        "Talwar, K.",
        2022,
        "Differential secrecy for distributed data and applications to robust differentially secure vector summation",
        "arXiv:2202.10618",
        "misc",
    ),
)


def cited_in(text: str) -> list[Reference]:
    return [each for each in REFERENCES if each.cited in text]
