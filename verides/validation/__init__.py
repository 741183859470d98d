"""Hold a model's evidence against what its spec expects, and give a verdict."""

from verides.validation.comparison import Comparison
from verides.validation.result import Validation
from verides.validation.tables import TableMatch
from verides.validation.targets import Kind
from verides.validation.trials import Trial
from verides.validation.validating import validate
from verides.validation.verdicts import Verdict

__all__ = ["Comparison", "Kind", "TableMatch", "Trial", "Validation", "Verdict", "validate"]
