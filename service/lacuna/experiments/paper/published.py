"""The paper's own figures, for comparison."""

from lacuna.experiments.paper.models import Errors

CREDIT = (
    "Schouterden, Bekker, Davis and Blockeel, “Unifying Knowledge Base Completion with PU Learning to "
    "Mitigate the Observation Bias” (2022)"
)

TABLE_1 = {
    name: Errors(mechanism=name, rules=rules, cwa=cwa, pca=pca, icw=icw, ipw=ipw, ipw_low=low, ipw_high=high)
    for name, rules, cwa, pca, icw, ipw, low, high in (
        ("SCAR 0.3", 47, 292.5, 192.7, 4.6, 4.6, 154.2, 40.9),
        ("SCAR 0.7", 47, 53.8, 173.3, 1.1, 1.1, 18.1, 10.0),
        ("group 0.5/0.3", 33, 189.5, 155.6, 8.1, 3.4, 50.3, 14.0),
        ("group 0.5/0.7", 33, 83.8, 155.1, 4.0, 1.8, 6.9, 4.6),
        ("popularity 0.01", 47, 458.6, 264.2, 168.5, 62.8, 81.8, 56.6),
        ("popularity 0.1", 47, 172.3, 182.7, 51.0, 3.5, 7.4, 6.2),
    )
}
"""Measured on the full YAGO3-10."""
