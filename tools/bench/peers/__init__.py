"""The Python libraries that vecc is compared with. Importing one's module imports the library."""
