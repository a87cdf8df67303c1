"""Studies: data sets x methods x trials, stored as they finish, and tested for significance."""
