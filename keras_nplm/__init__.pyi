from .comparison.pipeline import compare as compare
from .exporting.formats import export as export
from .language_model import LanguageModel as LanguageModel
from .layers import DirectConnectionDense as DirectConnectionDense
from .layers import SampledOrFullSoftmax as SampledOrFullSoftmax
from .layers import WordFeatureLookup as WordFeatureLookup
from .metrics.perplexity import Perplexity as Perplexity
from .models.builder import build_model as build_model
from .optimizers.row_adam import RowAdam as RowAdam
from .runtime.contract import Flag as Flag
from .runtime.keyboard import Keyboard as Keyboard
from .runtime.suggestion import Suggestion as Suggestion
from .text.readers import open_text as open_text
from .text.tokenizer import Tokenizer as Tokenizer
from .text.vocabulary import Vocabulary as Vocabulary
from .trainer import train as train

__version__: str
