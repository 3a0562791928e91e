from .errors import GeomobError as GeomobError
from .errors import InputError as InputError
from .errors import MissingFileError as MissingFileError
from .errors import OutputExistsError as OutputExistsError
from .errors import TooLargeError as TooLargeError
from .io.export import export as export
from .io.population import add_relevance as add_relevance
from .io.tessellations import read_tessellation as read_tessellation
from .io.tessellations import write_tessellation as write_tessellation
from .measures.people import profile as profile
from .models.gravity import gravity_matrix as gravity_matrix
from .models.parameters import EPR as EPR
from .models.parameters import DensityEPR as DensityEPR
from .models.parameters import Model as Model
from .models.parameters import SpatialEPR as SpatialEPR
from .models.parameters import load_model as load_model
from .models.simulate import simulate as simulate
from .models.simulate import simulate_batches as simulate_batches
from .territory.lookup import find_zones as find_zones
from .territory.tiling import tessellate as tessellate

__version__: str
