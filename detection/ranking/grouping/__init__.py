"""The first step of `pick`: which rows make one alert."""
