"""When markets trade: exchanges, trading days and intraday timetables."""
