"""`softcount.Condenser`."""

from softcount.api.base.labelling import LabelEstimator
from softcount.api.parameters import CondenseParameters
from softcount.jobs.workspace import Learned
from softcount.verbs.condense.kept import Parts
from softcount.verbs.condense.spec import Spec


class Condenser(CondenseParameters, LabelEstimator):
    """Nearest-neighbour classification from a few prototypes. Its parameters are the options of `softcount condense`.

    After `fit`, `kept_` is a table of the prototypes.
    """

    spec = Spec

    def _keep_results(self, learned: Learned) -> None:
        super()._keep_results(learned)
        kept = learned.outputs["kept"]
        assert isinstance(kept, Parts)
        self.kept_ = kept.table
