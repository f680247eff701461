"""The mock experiments of Jian et al. (2014), each with a table and a figure."""

from pfof_engine.studies.options import StudyOptions
from pfof_engine.studies.running import STUDIES, StudyResult, run_study

__all__ = ["STUDIES", "StudyOptions", "StudyResult", "run_study"]
