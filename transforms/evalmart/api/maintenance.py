"""Verifying and rebuilding a workspace."""

from evalmart.api.base import WorkspaceBase
from evalmart.core.errors import DamageError
from evalmart.warehouse.verifying import Damage, damaged_files, find_damage


class MaintenanceApi(WorkspaceBase):
    def check(self) -> list[Damage]:
        """Read every stored file, and return what is damaged with its remedy: nothing, if all is well."""
        return find_damage(self._snapshot())

    def rebuild(self) -> None:
        """Recompute every derived table from the source tables. Landed files are not needed."""
        from evalmart.build import forget_derived

        with self._change("rebuild") as transaction:
            forget_derived(transaction)
            if damage := list(damaged_files(transaction)):
                raise DamageError("Nothing was rebuilt, as what was loaded is damaged:", map(str, damage))
