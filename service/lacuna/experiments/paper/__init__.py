"""The experiments of Schouterden, Bekker, Davis and Blockeel (2022), on any KB."""
