"""User-entered cluster names. Each carries over to the matching cluster of another run on the same table."""

from pages.state.cache import SessionCache
from pages.state.results import get_last_run
from pages.state.session import ClusterNaming, get_choices, update_choices
from twk.analysis.cluster_matching import match_clusters
from twk.analysis.profiles.cluster_names import get_cluster_titles
from twk.analysis.run import Run
from twk.tables import Labels

MAX_NAMINGS = 12

_NAMES_CACHE = SessionCache[tuple[str, ...]]()


def get_export_names(run: Run) -> tuple[str, ...]:
    """Return a title per cluster for exports and legends, or an empty tuple if no cluster has a name."""
    names = get_entered_names(run)
    return get_cluster_titles(names, len(names)) if any(names) else ()


def get_display_titles(run: Run) -> tuple[str, ...]:
    """Return each cluster's name, or its default title if it has none."""
    return get_cluster_titles(get_entered_names(run), run.model.n_clusters_)


def get_entered_names(run: Run) -> tuple[str, ...]:
    """Return each cluster's name, or "" if it has none, from the latest naming of these clusters in any run."""
    namings = _list_namings(run)
    if not namings:
        return ("",) * run.model.n_clusters_
    if namings[-1].run_key == run.key:
        return namings[-1].labels.names
    namings_key = tuple((naming.run_key, naming.labels.names) for naming in namings)
    return _NAMES_CACHE.get_or_compute((run.key, namings_key), lambda: _find_names(run, namings))


def get_lost_names() -> tuple[str, ...]:
    """Return the most recently entered names that no cluster of the result on screen has."""
    run = get_last_run()
    if run is None or not (namings := _list_namings(run)):
        return ()
    current_names = get_entered_names(run)
    return tuple(name for name in namings[-1].labels.names if name and name not in current_names)


def set_cluster_names(run: Run, names: tuple[str, ...]) -> None:
    """Store `names` for the clusters of `run`, with whitespace normalized."""
    # A saved model stores a default title such as "Cluster 2", which must not follow its cluster to another number.
    default_titles = get_cluster_titles((), len(names))
    normalized_names = tuple(
        "" if name == title else " ".join(name.split()) for name, title in zip(names, default_titles, strict=True)
    )
    namings = [naming for naming in get_choices().cluster_namings if naming.run_key != run.key]
    namings.append(ClusterNaming(run.key, run.prepared.table.digest, _build_labels(run, normalized_names)))
    update_choices(cluster_namings=tuple(namings[-MAX_NAMINGS:]))


def _list_namings(run: Run) -> list[ClusterNaming]:
    return [naming for naming in get_choices().cluster_namings if naming.table_digest == run.prepared.table.digest]


def _build_labels(run: Run, names: tuple[str, ...] = ()) -> Labels:
    """Return the partition of `run`, without the cost of each row's confidence."""
    return Labels(run.model.labels_, run.model.regions_.codes, run.prepared.rows, names)


def _find_names(run: Run, namings: list[ClusterNaming]) -> tuple[str, ...]:
    names: dict[int, str] = {}
    for naming in reversed(namings):
        for cluster, named_cluster in match_clusters(naming.labels, _build_labels(run)).items():
            names.setdefault(cluster, naming.labels.names[named_cluster])
    return tuple(names.get(cluster, "") for cluster in range(run.model.n_clusters_))
