"""The leaderboard as static files, which work offline and from `file://`."""

from skillbench.leaderboard.site.files import check_folder, check_repository, write_site

__all__ = ["check_folder", "check_repository", "write_site"]
