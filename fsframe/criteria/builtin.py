"""Registers the built-in criteria, through the hook that any plugin uses."""

from fsframe.components.component import Component
from fsframe.components.hooks import hookimpl
from fsframe.criteria.baselines.dependency import Dependency, WeightedDependency
from fsframe.criteria.baselines.lw import Lw
from fsframe.criteria.baselines.self_information import SelfInformation
from fsframe.criteria.conditional import Cife, Cmim, Icap
from fsframe.criteria.joint import Jmi, Jmim
from fsframe.criteria.mcjmi import Mcjmi
from fsframe.criteria.mcjmi_paper import McjmiPaper
from fsframe.criteria.phi_d import PhiD
from fsframe.criteria.ratios import Disr, Njmim
from fsframe.criteria.redundancy import InformationGain, Mifs, MifsNd, Mrmr, Nmifs


@hookimpl
def fsframe_components() -> list[type[Component]]:
    return [
        *(InformationGain, Mrmr, Jmi, Jmim, Mcjmi, McjmiPaper, PhiD),
        *(Cmim, Cife, Icap, Disr, Njmim, Mifs, Nmifs, MifsNd),
        *(Lw, Dependency, WeightedDependency, SelfInformation),
    ]
