from .agreement.congruence import congruence as congruence
from .agreement.kappa import cohen_kappa as cohen_kappa
from .arrays.mas5 import mas5 as mas5
from .arrays.snm import snm as snm
from .challenge.leaderboard import leaderboard as leaderboard
from .classification.estimator import SignatureClassifier as SignatureClassifier
from .classification.learning import learning_curve as learning_curve
from .classification.study import study as study
from .discrimination.auc import auc as auc
from .discrimination.auc import compare_auc as compare_auc
from .discrimination.components import variance_components as variance_components
from .discrimination.fisher import cumulative_information as cumulative_information
from .discrimination.fisher import fisher_scores as fisher_scores
from .discrimination.leave_pair_out import lpo_auc as lpo_auc
from .estimates import Comparison as Comparison
from .estimates import Estimate as Estimate
from .files import read_expression as read_expression
from .files import read_samples as read_samples
from .pathways.enrichment import enrich as enrich
from .prognostic.prognosis import prognosis as prognosis
from .survival.concordance import compare_concordance as compare_concordance
from .survival.concordance import concordance as concordance

__version__: str
