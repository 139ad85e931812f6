"""Every variable that a dataset offers."""

from unieval.analysis.variables import Variables, core_variables
from unieval.model.dataset import Dataset


def dataset_variables(dataset: Dataset) -> Variables:
    variables = core_variables(dataset)
    return variables.with_metadata(dataset.images.metadata, "image").with_metadata(
        dataset.objects.metadata, "object"
    )
